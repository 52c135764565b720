import { useEffect, useState } from "react";
import { Link, useLocation } from "react-router";

export default function Article() {
  const { pathname } = useLocation();
  const [page, setPage] = useState(null);
  useEffect(() => {
    fetch(`/api${pathname}`).then((answer) => answer.json()).then(setPage);
  }, [pathname]);
  if (!page) return <p>Loading...</p>;
  return (
    <>
      <main>
        <h1>{page.title}</h1>
        {page.paragraphs.map((text) => <p key={text}>{text}</p>)}
      </main>
      <nav>{page.links.map((to) => <Link key={to} to={to}>{to}</Link>)}</nav>
    </>
  );
}
