"""Trains the ranker of table programs: python -m training_data.tables DATA_FOLDER OUT_FOLDER"""
