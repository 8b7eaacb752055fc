"""The module paths that scripts written for GraFlo import."""
