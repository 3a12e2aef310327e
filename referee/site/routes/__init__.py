"""The site's addresses, in a module for each audience.

Links are relative, so that a proxy can put the site under any path.
"""
