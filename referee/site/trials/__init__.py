"""Trials on the site: whom one may be against, how it is played, and its answer."""
