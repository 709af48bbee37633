"""The LLM adviser. Nothing here sees a row."""
