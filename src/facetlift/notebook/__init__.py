"""The notebook interface: an analysis's tables, chart and HTML representation."""
