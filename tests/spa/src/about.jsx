import { Page } from "./page.jsx";

export default function About() {
  return (
    <Page title="About us">
      <p>This route is a chunk of its own, loaded on demand.</p>
    </Page>
  );
}
