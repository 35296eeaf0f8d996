"""The language model at work: the text that it reads, and its passes."""
