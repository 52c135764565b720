from docs.reference import PAGES

for path, text in PAGES.items():
    path.write_text(text())
