"""Components with a bug, which strikes where a URL has 'bug' in it."""


class Pipeline:
    def process_item(self, item):
        if item.kind == "page" and "bug" in item.url:
            raise KeyError("pipeline")
        return item


class DownloaderMiddleware:
    def process_request(self, request):
        if "bug" in request.url:
            raise KeyError("downloader")


class SpiderMiddleware:
    async def process_spider_output(self, response, result):
        if "bug" in response.url:
            raise KeyError("callback")
        async for item in result:
            yield item
