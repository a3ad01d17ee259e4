"""The method's figures. Each is a `Chart`: a drawing with its numbers."""
