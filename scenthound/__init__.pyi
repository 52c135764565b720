from scenthound.api.chunks import Chunk as Chunk
from scenthound.api.chunks import ChunkChange as ChunkChange
from scenthound.api.crawls import Crawl as Crawl
from scenthound.api.crawls import open as open
from scenthound.api.judging import Judged as Judged
from scenthound.api.keywords import CrawlOptions as CrawlOptions
from scenthound.api.pages import Change as Change
from scenthound.api.pages import Page as Page
from scenthound.api.reading import read as read
from scenthound.api.running import RunningCrawl as RunningCrawl
from scenthound.api.running import acrawl as acrawl
from scenthound.api.running import crawl as crawl
from scenthound.api.running import import_files as import_files
from scenthound.api.running import start as start
from scenthound.api.search import Hits as Hits
from scenthound.api.status import CrawlStatus as CrawlStatus
from scenthound.crawl.progress import Summary as Summary
from scenthound.delivery.deliver import Delivered as Delivered
from scenthound.errors import ScenthoundError as ScenthoundError
from scenthound.errors import UsageError as UsageError
from scenthound.judging.sitting import Question as Question
from scenthound.judging.sitting import Taught as Taught

__version__: str
