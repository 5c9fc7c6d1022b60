from siteportal.cli import main

main(prog_name="siteportal")
