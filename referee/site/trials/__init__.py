"""Trials on the site: whom one may be against, whose turn it is, and its process and answer."""
