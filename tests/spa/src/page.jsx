import { useEffect, useState } from "preact/hooks";

export function useApi(path) {
  const [data, setData] = useState(null);
  useEffect(() => {
    fetch(path)
      .then((response) => response.json())
      .then(setData);
  }, [path]);
  return data;
}

export function Page({ title, children }) {
  useEffect(() => {
    document.title = `${title} | Shop`;
  }, [title]);
  return (
    <main>
      <h1>{title}</h1>
      {children}
    </main>
  );
}
