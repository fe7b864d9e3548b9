"""Word, PowerPoint, Excel and OpenDocument files, read from their XML as their programs would show it."""
