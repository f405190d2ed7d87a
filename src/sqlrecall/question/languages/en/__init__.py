"""English: its words and sentences, and how it writes numbers and periods."""
