// Detects by asking the server that the page came from.
"use strict";

function asJpeg(bitmap) {
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.92 });
}

async function openDetector(settings) {
  return {
    where: `Pictures go to POST ${new URL("detect", location)}, and are not stored.`,
    threshold: settings.threshold,
    async detect(bitmap, file, least) {
      const body = file ?? (await asJpeg(bitmap));
      const response = await fetch(`detect?threshold=${least}`, { method: "POST", body });
      const answer = await response.json().catch(() => ({}));
      if (!response.ok) throw new Error(answer.error ?? `The server answers ${response.status}.`);
      return answer.detections;
    },
  };
}
