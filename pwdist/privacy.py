"""The privacy threshold for data derived from a corpus."""

MIN_ACCOUNT_COUNT = 5
"""The minimum number of accounts that use a password, or of distinct passwords that contain a
fragment, for it to be exported as plaintext."""
