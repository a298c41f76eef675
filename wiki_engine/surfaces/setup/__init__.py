"""Put nexus-wiki into a client's settings, or take it out, and keep the rest."""
