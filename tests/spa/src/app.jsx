import { render } from "preact";
import { useEffect } from "preact/hooks";
import { ErrorBoundary, LocationProvider, Route, Router, lazy, useLocation } from "preact-iso";
import { Page, useApi } from "./page.jsx";

const About = lazy(() => import("./about.jsx"));

function Listing({ number = "1" }) {
  const listing = useApi(`/api/listings/${number}.json`);
  if (!listing) return <p>Loading</p>;
  return (
    <Page title={`Products, page ${number}`}>
      <ul>
        {listing.products.map(({ id, name }) => (
          <li key={id}>
            <a href={`/products/${id}`}>{name}</a>
          </li>
        ))}
      </ul>
      <nav>
        {listing.pages.map((page) => (
          <a key={page} href={page === 1 ? "/" : `/page/${page}`}>
            Page {page}
          </a>
        ))}
      </nav>
    </Page>
  );
}

function Product({ id }) {
  const product = useApi(`/api/products/${id}.json`);
  if (!product) return <p>Loading</p>;
  return (
    <Page title={product.name}>
      <img src="/product.svg" alt={product.name} />
      <p class="price">{product.price}</p>
    </Page>
  );
}

function Moved() {
  const { route } = useLocation();
  useEffect(() => route("/about", true), []);
  return null;
}

render(
  <LocationProvider>
    <header>
      <a href="/">Shop</a> <a href="/about">About</a>
    </header>
    <ErrorBoundary>
      <Router>
        <Route path="/" component={Listing} />
        <Route path="/page/:number" component={Listing} />
        <Route path="/products/:id" component={Product} />
        <Route path="/about" component={About} />
        <Route path="/company" component={Moved} />
        <Route default component={() => <Page title="Not found" />} />
      </Router>
    </ErrorBoundary>
  </LocationProvider>,
  document.getElementById("app"),
);
