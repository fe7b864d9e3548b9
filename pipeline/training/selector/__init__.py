"""Training the select stage: questions, examples, objectives and calibration."""
