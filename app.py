"""The churnlab dashboard. Start it with: streamlit run app.py"""

from pathlib import Path

from churnlab.ui import shell

shell.run(assets=Path(__file__).parent / "assets")
