"""The screens of the web page. Each calls operations and fills a template; editing stays in the user's editor."""
