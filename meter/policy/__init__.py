"""The policy: its settings, its TOML file, its rules and its breach sources."""

from meter.policy.policy import Policy

__all__ = ["Policy"]
