"""review."""

import click

from spamnb.cli.output import log_to_standard_error
from spamnb.cli.target import Target
from spamnb.errors import require_extra


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port on 127.0.0.1. [default: any free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address, as for an SSH tunnel.")
@click.pass_obj
def review(target: Target, port: int, no_browser: bool) -> None:
    """Open a page to look over verdicts and put them right.

    It is served to this machine alone, until you press Ctrl-C. Whoever has its address can use it.

    \b
    Examples:
      spamnb review
      spamnb --for bo review --port 8025 --no-browser
    """
    for module in ("flask", "waitress"):
        require_extra(module, "review", "spamnb review")
    from spamnb.frontends.review import serving

    log_to_standard_error()
    with target.filter() as spam_filter:
        spam_filter.status()  # a store that cannot be used is an error here, and not on every page
        with serving.listening(spam_filter, port) as page:
            print(f"The review page is at {page.address}", flush=True)
            if not no_browser:
                page.open_in_browser()
            page.run()
