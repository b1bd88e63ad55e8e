"""The subcommands that work on counts alone."""
