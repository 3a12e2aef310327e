"""From a reference to a bot that is built, admitted and known by its files."""
