import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { call } from './api/client';
import { authorizationFor, credentials } from './api/credentials';
import { Field } from './ui/field';
import { Problem } from './ui/states';

export function SignIn({ isRefused }: { isRefused: boolean }) {
  const [user, setUser] = useState('');
  const [secret, setSecret] = useState('');
  const signIn = useMutation({
    async mutationFn() {
      const authorization = authorizationFor(user, secret);
      await call('users', 'whoAmI', {}, { authorization });
      credentials.replace(authorization);
    },
  });
  return (
    <form
      className="card sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        signIn.mutate();
      }}
    >
      <title>Sign in · rowcall</title>
      <h1 className="brand">
        <img src="/assets/icon.svg" alt="" /> rowcall
      </h1>
      {isRefused && credentials.get() && signIn.isIdle && (
        <p className="notice warn">The server no longer accepts your sign-in.</p>
      )}
      <Field
        label="User"
        placeholder="none, with a token"
        autoComplete="username"
        autoFocus
        value={user}
        onValue={setUser}
      />
      <Field
        label="Password or token"
        type="password"
        autoComplete="current-password"
        value={secret}
        onValue={setSecret}
      />
      <Problem error={signIn.error} />
      <button className="primary" disabled={signIn.isPending}>
        Sign in
      </button>
    </form>
  );
}
