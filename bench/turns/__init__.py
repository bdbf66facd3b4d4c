"""Does five tasks by plain tool calls and by one script, and counts the model's turns and tokens."""
