"""One module or package per question a user asks; each returns tables and findings."""
