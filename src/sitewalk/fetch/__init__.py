"""One hop: a job becomes a response, from the network or from a folder. Nothing here retries or follows."""
