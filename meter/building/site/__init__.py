"""The builder of a site's model, from its corpus and the default model."""
