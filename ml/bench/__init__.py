"""`siteportal bench`: each sense against the pipeline that stock libraries would give."""
