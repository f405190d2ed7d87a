"""The word lists of all languages that several steps share."""

from sqlrecall.question.languages import word_list, word_table

# What stands in a question skeleton for the things that are linked.
PLACEHOLDERS = ("TABLE", "COLUMN", "VALUE", "NUMBER", "DATE")

STOP_WORDS = word_list("stop_words")
QUERY_WORDS = word_list("query_words")
FUNCTION_WORDS = STOP_WORDS | QUERY_WORDS
COMMON_WORDS = word_list("common_words")
TABLE_PREFIXES = word_list("table_prefixes")
TRUE_WORDS, FALSE_WORDS = word_list("true_words"), word_list("false_words")

# Each phrase's cue, and the cue's detail.
CUES = {
    phrase: meaning.partition(" ")[::2]
    for meaning, phrases in word_table("cues").items()
    for phrase in phrases
}
