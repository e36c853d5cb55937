// The API reference. Where the service has keys, even its description needs one.
const locked = (await fetch("openapi.json")).status === 401;
const key = locked ? prompt("API key") : null;

SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#reference",
  tryItOutEnabled: true,
  validatorUrl: null,
  requestInterceptor(request) {
    if (key) request.headers.Authorization = `Bearer ${key}`;
    return request;
  },
});
