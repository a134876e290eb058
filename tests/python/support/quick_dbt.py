"""The tests run dbt hundreds of times in one process. This spares it work whose result is always the same."""

import gc
from functools import cache

import parsedatetime
from dbt.events.types import JinjaLogDebug
from dbt_common.clients.jinja import MacroFuzzEnvironment
from dbt_common.events.base_types import BaseEvent, EventLevel
from dbt_common.events.event_manager import EventManager
from dbt_common.tests import enable_test_caching


def install() -> None:
    # Each full collection walks every manifest that the tests hold.
    gc.set_threshold(100_000, 20, 20)
    enable_test_caching()
    _compile_templates_once()
    _skip_debug_events()
    # Every query result builds several of these, for dates that it never parses.
    parsedatetime.Constants = cache(parsedatetime.Constants)


def _compile_templates_once() -> None:
    compile_template, templates = MacroFuzzEnvironment.compile, {}

    def compile_once(environment, source):
        key = type(environment), source
        if key not in templates:
            templates[key] = compile_template(environment, source)
        return templates[key]

    MacroFuzzEnvironment.compile = compile_once


def _skip_debug_events() -> None:
    """No run in this process has a log that would show them. A test may listen to the package's own."""
    build, fire = BaseEvent.__init__, EventManager.fire_event

    def build_unless_debug(event, *arguments, **fields):
        if event.level_tag() != EventLevel.DEBUG or isinstance(event, JinjaLogDebug):
            build(event, *arguments, **fields)

    def fire_unless_debug(manager, event, *arguments, **options):
        if event.level_tag() != EventLevel.DEBUG:
            fire(manager, event, *arguments, **options)

    BaseEvent.__init__, EventManager.fire_event = build_unless_debug, fire_unless_debug
