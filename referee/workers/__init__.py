"""Plays match records, on this machine or on a cluster."""
