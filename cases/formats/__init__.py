"""Cases, requests and answers as JSON, and case files on disk."""
