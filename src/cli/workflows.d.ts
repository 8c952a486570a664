/** The bundler inlines the text of a file in examples/workflows/. */
declare module "#workflows/*" {
  const text: string;
  export default text;
}
