"""The HTML and charts that the report, the dashboard and the notebook display share."""
