// Routes by the History API. The article's code and its data are both loaded late.
import { lazy, Suspense } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Link, Route, Routes } from "react-router";

const Article = lazy(() => import("./Article.jsx"));

createRoot(document.getElementById("root")).render(
  <BrowserRouter>
    <header><Link to="/">Notes</Link></header>
    <Suspense fallback={<p>Loading...</p>}>
      <Routes><Route path="*" element={<Article />} /></Routes>
    </Suspense>
  </BrowserRouter>,
);
