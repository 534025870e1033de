export default async (row: { email: string }) => ({ domain: row.email.split('@')[1] });
