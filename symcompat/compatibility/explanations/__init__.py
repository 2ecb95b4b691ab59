"""The steps behind verdicts, joints and nearest joints."""
