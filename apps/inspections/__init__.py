"""Inspections of work steps: methods, elements, evidence, decisions and signed reports."""
