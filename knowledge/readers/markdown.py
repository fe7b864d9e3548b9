from knowledge.readers.text import read as read
