"""The default attack and target, which `fit`, `advise` and `audit` share."""

ONLINE_GUESSES = 100
"""The guess budget per account: NIST SP 800-63B-4's limit on consecutive failed logins."""

TARGET_LOSS = 0.01
"""The maximum acceptable share of accounts lost to online guessing."""
