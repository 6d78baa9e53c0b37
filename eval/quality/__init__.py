"""The quality benchmark and the tuner; docs/quality.md has the method."""
