"""Seeds by arms by K: running studies, and what their results say."""
