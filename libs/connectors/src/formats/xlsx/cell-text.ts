/** Gathers the content of one cell or shared text, which formatting may have cut into several runs. */
export class CellText {
  private content: string | undefined;
  private inContent = false;
  /** Japanese text carries its pronunciation along, which is no part of the value. */
  private inPronunciation = false;

  open(element: string): void {
    if (element === 'rPh') this.inPronunciation = true;
    this.inContent = (element === 't' || element === 'v') && !this.inPronunciation;
    if (this.inContent) this.content ??= '';
  }

  add(text: string): void {
    if (this.inContent) this.content += text;
  }

  close(element: string): void {
    if (element === 'rPh') this.inPronunciation = false;
    this.inContent = false;
  }

  /** What has been gathered since the last call, or undefined if there was no content at all. */
  take(): string | undefined {
    const { content } = this;
    this.content = undefined;
    return content?.replace(/_x([\dA-Fa-f]{4})_/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
  }
}
