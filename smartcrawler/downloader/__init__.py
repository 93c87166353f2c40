"""HTTP connections and TLS. All use of the private API of Scrapy's download handler is here."""
