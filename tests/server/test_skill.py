import re

from support.machine import REPOSITORY
from support.packages import problem
from tfp_cas.cli.main import load_command
from tfp_cas.server import folder_tools, store_tools, transfer_tools, upload_tools

PATH = "skills/tfp-cas-authoring/SKILL.md"
TEXT = (REPOSITORY / PATH).read_text()


def test_our_skill_lints_clean(registry):
    report = registry.lint(problem(files={PATH: TEXT}))
    assert (report.errors, report.notes, len(report.plan.skills)) == ([], [], 1)


def test_it_names_only_commands_options_and_tools_that_exist():
    for name, rest in re.findall(r"`tfp-cas (\w+)([^`]*)`", TEXT):
        options = {option for parameter in load_command(name).params for option in parameter.opts}
        assert set(re.findall(r"--[\w-]+", rest)) <= options
    tools = {
        tool.name
        for tool in (*folder_tools.tools, *store_tools.tools, *upload_tools.tools, *transfer_tools.request_tools)
    }
    assert set() < set(re.findall(r"`(\w+_(?:package|upload|visibility))`", TEXT)) <= tools
