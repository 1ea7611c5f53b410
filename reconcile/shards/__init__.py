"""Cut a package into shards, and publish them one by one, to a store or a server."""
