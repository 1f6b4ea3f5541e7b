"""The applications that this process has loaded."""

import html
import threading
import time
from typing import Any

from tilewright._core.runtime import loaded_applications
from tilewright._extras import require
from tilewright._ipython import running_shell


class XBUtil:
    """Every answer is current. Simulated arrays are separate, so start columns count them side by side."""

    def list_apps(self) -> list[dict[str, dict[str, int]]]:
        apps, start = [], 0
        for app in loaded_applications():
            apps.append({app["name"]: {"start_col": start, "num_cols": app["columns"]}})
            start += app["columns"]
        return apps

    @property
    def loaded_functions(self) -> list[str]:
        return [app["name"] for app in loaded_applications()]

    @property
    def app_count(self) -> int:
        return len(self.loaded_functions)

    def app_exists(self, name: str) -> bool:
        return name in self.loaded_functions

    @property
    def app_table(self) -> str:
        rows = [("Application", "Columns", "Start column")]
        for app in self.list_apps():
            rows += [(name, str(place["num_cols"]), str(place["start_col"])) for name, place in app.items()]
        width = max(len(row[0]) for row in rows)
        return "\n".join(f"{name:<{width}}  {columns:>7}  {start:>12}" for name, columns, start in rows)

    def apps(self) -> None:
        """In a notebook, shows a table that is refreshed each second. Elsewhere, prints it once."""
        if not running_shell():
            print(self.app_table)
            return
        table = require("ipywidgets", "nputop").HTML(self._as_html())
        require("IPython.display", "nputop").display(table)
        threading.Thread(target=self._refresh, args=(table,), name="nputop", daemon=True).start()

    def _as_html(self) -> str:
        return f'<pre style="line-height: 1.4">{html.escape(self.app_table)}</pre>'

    def _refresh(self, table: Any) -> None:
        while table.comm is not None:  # until the widget is closed
            table.value = self._as_html()
            time.sleep(1)
